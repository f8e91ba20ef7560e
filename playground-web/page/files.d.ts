declare module "*.fut" {
  const text: string;
  export default text;
}
