declare module "*.fut" {
  const text: string;
  export default text;
}

declare module "*.rs" {
  const text: string;
  export default text;
}
