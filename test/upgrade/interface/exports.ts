import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';

/**
 * What a program can import: each value and type, and below it every property, argument, result and
 * literal that the compiler can reach. The SDK's client is among them, as the type `Hookwarden`.
 */
export function exportedNames(build) {
  const manifest = JSON.parse(readFileSync(join(build, 'package.json'), 'utf8'));
  const entries = Object.entries(manifest.exports)
    .filter(([, target]) => target.types)
    // A checkout is built without declarations, so this reads the source that they are made from.
    .map(([path, { types }]) => [path, join(build, types.replace(/dist(.*)\.d\.ts/, 'src$1.ts'))]);
  const { config } = ts.readConfigFile(join(build, 'tsconfig.json'), ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, build);
  const program = ts.createProgram(
    entries.map(([, file]) => file),
    { ...options, typeRoots: [join(build, 'node_modules/@types')] },
  );
  const checker = program.getTypeChecker();
  const names = [
    ...Object.keys(manifest.exports).map((path) => `entry ${path}`),
    ...Object.keys(manifest.bin).map((name) => `program ${name}`),
  ];
  // The language's, Node's and Octokit's names are not ours, and Octokit's types nest without end.
  const isForeign = (symbol) =>
    symbol?.declarations?.some((node) =>
      /node_modules\/(typescript|@types\/node|@octokit)\//.test(node.getSourceFile().fileName),
    );

  function walk(path, type, above) {
    if (above.includes(type)) return;
    const into = (suffix, inner) => walk(path + suffix, inner, [...above, type]);
    if (type.isUnion()) return type.types.forEach((member) => into('', member));
    if (type.isStringLiteral()) return names.push(`${path} = ${type.value}`);
    if (!(type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection))) return;
    // Such as an array, a promise or a date, of which only what it holds is ours.
    if (type.symbol?.flags & ts.SymbolFlags.Interface && isForeign(type.symbol)) {
      const isGeneric = type.objectFlags & ts.ObjectFlags.Reference;
      if (isGeneric) checker.getTypeArguments(type).forEach((held) => into('', held));
      return;
    }
    for (const signature of [...type.getCallSignatures(), ...type.getConstructSignatures()]) {
      for (const [index, parameter] of signature.parameters.entries()) {
        names.push(`${path}(#${index + 1})`);
        into(`(#${index + 1})`, checker.getTypeOfSymbol(parameter));
      }
      into('()', signature.getReturnType());
    }
    for (const property of type.getProperties()) {
      if (isForeign(property) || property.name === 'prototype') continue;
      names.push(`${path}.${property.name}`);
      into(`.${property.name}`, checker.getTypeOfSymbol(property));
    }
  }

  for (const [entry, file] of entries) {
    const module = checker.getSymbolAtLocation(program.getSourceFile(file));
    for (const exported of checker.getExportsOfModule(module)) {
      const isAlias = exported.flags & ts.SymbolFlags.Alias;
      const symbol = isAlias ? checker.getAliasedSymbol(exported) : exported;
      const name = (entry === '.' ? '' : `${entry} `) + exported.name;
      const isTypeOnly = exported.declarations.some(ts.isTypeOnlyImportOrExportDeclaration);
      if (symbol.flags & ts.SymbolFlags.Value && !isTypeOnly) {
        names.push(`export ${name}`);
        walk(`export ${name}`, checker.getTypeOfSymbol(symbol), []);
      }
      if (symbol.flags & ts.SymbolFlags.Type) {
        names.push(`type ${name}`);
        walk(`type ${name}`, checker.getDeclaredTypeOfSymbol(symbol), []);
      }
    }
  }
  return names;
}
