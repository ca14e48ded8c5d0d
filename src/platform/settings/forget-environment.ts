/** Unsets every other variable of this process. Drivers read some by themselves, such as `PGOPTIONS`. */
export function forgetEnvironment(keep: object): void {
  for (const name of Object.keys(process.env)) {
    if (!Object.hasOwn(keep, name)) Reflect.deleteProperty(process.env, name);
  }
}
