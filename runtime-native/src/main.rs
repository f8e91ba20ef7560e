fn main() -> std::process::ExitCode {
    arrc::cli::main()
}
