"""The `%%futhark` cell."""

from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import Magics, cell_magic, magics_class
from IPython.core.magic_arguments import argument, magic_arguments, parse_argstring

from ._errors import CompileError
from ._module import compile
from ._reports import Table, explain


class _CellError(CompileError):
    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of the frames that led to the compiler."""
        return str(self).splitlines()


def _setting(word: str) -> tuple[str, int]:
    name, _, value = word.partition("=")
    return name, int(value)


@magics_class
class FutharkMagics(Magics):
    @magic_arguments()
    @argument("name", nargs="?", help="a variable for the module. Without one, each entry point becomes a variable")
    @argument("--backend", default="auto", choices=["auto", "cpu", "gpu", "interp"])
    @argument("--device", help="the adapter's number or name")
    @argument("--threads", type=int)
    @argument("--param", type=_setting, action="append", default=[], metavar="NAME=N", help="set a #[param(NAME)]")
    @argument("--debug-nans", action="store_true", help="fail at the first NaN or infinity")
    @argument("--explain", action="store_true", help="show what became of each line")
    @cell_magic
    def futhark(self, line: str, cell: str) -> Table | None:
        """Compiles the cell as Futhark."""
        options: Any = parse_argstring(self.futhark, line)
        if options.name is not None and not options.name.isidentifier():
            raise UsageError(f"`{options.name}` cannot name a variable.")
        try:
            # The line break stands for the magic's own line, so that messages count lines as the editor does.
            module = compile(
                "\n" + cell,
                name=f"<{options.name or 'cell'}>",
                backend=options.backend,
                device=options.device,
                threads=options.threads,
                params=dict(options.param),
                debug_nans=options.debug_nans,
            )
        except CompileError as error:
            raise _CellError(*error.args) from None
        assert self.shell is not None
        self.shell.push({options.name: module} if options.name else {name: module[name] for name in module})
        return explain(module) if options.explain else None
