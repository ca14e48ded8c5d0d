import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';

const { TypeFlags } = ts;
const KINDS = {
  string: TypeFlags.StringLike,
  number: TypeFlags.NumberLike,
  boolean: TypeFlags.BooleanLike,
  null: TypeFlags.Null,
  undefined: TypeFlags.VoidLike,
  object: TypeFlags.Object | TypeFlags.NonPrimitive,
};
const OPPOSITE = { gives: 'takes', takes: 'gives' };

function kindOf(checker, type) {
  if (type.isIntersection()) return kindOf(checker, type.types[0]);
  if (checker.isArrayLikeType(type) && type.flags & TypeFlags.Object) return 'array';
  if (['Date', 'Promise'].includes(type.symbol?.name)) return type.symbol.name;
  if (type.getCallSignatures().length > 0) return 'function';
  return Object.keys(KINDS).find((kind) => type.flags & KINDS[kind]) ?? 'anything';
}

const usesOf = (entry) => entry.replace(/ts$/, 'uses.ts');

/** Adds a file for each entry that names its types with no arguments, as a program may where all have defaults. */
function withDefaultArguments(program, entries, options) {
  const checker = program.getTypeChecker();
  const texts = new Map(
    entries.map((entry) => {
      const names = checker.getExportsOfModule(
        checker.getSymbolAtLocation(program.getSourceFile(entry)),
      );
      const from = JSON.stringify(entry.replace(/ts$/, 'js'));
      return [
        usesOf(entry),
        names.map(({ name }) => `export type ${name} = import(${from}).${name};`).join('\n'),
      ];
    }),
  );
  const host = ts.createCompilerHost(options);
  host.getSourceFile = (file, version) =>
    texts.has(file)
      ? ts.createSourceFile(file, texts.get(file), version)
      : program.getSourceFile(file);
  return ts.createProgram([...entries, ...texts.keys()], options, host);
}

/**
 * What a program can import: each value and type, and below it every property, argument, result and
 * literal that the compiler can reach. The SDK's client is among them, as the type `Hookwarden`.
 */
export function exportedFacts(build) {
  const manifest = JSON.parse(readFileSync(join(build, 'package.json'), 'utf8'));
  const entries = Object.entries(manifest.exports)
    .filter(([, target]) => target.types)
    // A checkout is built without declarations, so this reads the source that they are made from.
    .map(([path, { types }]) => [path, join(build, types.replace(/dist(.*)\.d\.ts/, 'src$1.ts'))]);
  const { config } = ts.readConfigFile(join(build, 'tsconfig.json'), ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, build);
  const roots = entries.map(([, file]) => file);
  const all = { ...options, typeRoots: [join(build, 'node_modules/@types')] };
  const program = withDefaultArguments(ts.createProgram(roots, all), roots, all);
  const checker = program.getTypeChecker();
  const facts = [
    ...Object.keys(manifest.exports).map((path) => ({ name: `entry ${path}` })),
    ...Object.keys(manifest.bin).map((name) => ({ name: `program ${name}` })),
  ];
  // The language's, Node's and Octokit's names are not ours, and Octokit's types nest without end.
  const isForeign = (symbol) =>
    symbol?.declarations?.some((node) =>
      /node_modules\/(typescript|@types\/node|@octokit)\//.test(node.getSourceFile().fileName),
    );

  /** A type's name does not say in which `direction` its values go, so there that is left out. */
  function walk(path, type, direction, above, isOneOfMany = false) {
    if (above.includes(type) || type.flags & TypeFlags.Never) return;
    const into = (suffix, inner, way = direction, many = false) =>
      walk(path + suffix, inner, way, [...above, type], many);
    if (type.isUnion()) {
      const shapes = type.types.filter((member) => kindOf(checker, member) === 'object');
      return type.types.forEach((member) => into('', member, direction, shapes.length > 1));
    }
    if (direction) facts.push({ name: path, [direction]: kindOf(checker, type) });
    if (direction && type.isStringLiteral())
      facts.push({ name: `${path} = ${type.value}`, choiceOf: path });
    if (direction === 'takes' && type.flags & TypeFlags.String)
      facts.push({ name: path, takes: 'any string' });
    if (!(type.flags & (TypeFlags.Object | TypeFlags.Intersection))) return;
    // Such as an array, a promise or a date, of which only what it holds is ours.
    if (type.symbol?.flags & ts.SymbolFlags.Interface && isForeign(type.symbol)) {
      const [held] =
        type.objectFlags & ts.ObjectFlags.Reference ? checker.getTypeArguments(type) : [];
      if (held) into(type.symbol.name === 'Promise' ? '.then' : '[]', held);
      return;
    }
    const signatures = [...type.getCallSignatures(), ...type.getConstructSignatures()];
    // A generic overload only adds to the plain ones before it.
    const plain = signatures.filter(({ typeParameters }) => !typeParameters);
    for (const signature of plain.length > 0 ? plain : signatures) {
      for (const [index, parameter] of signature.parameters.entries()) {
        const isNeeded = direction === 'gives' && index < signature.minArgumentCount;
        facts.push({ name: `${path}(#${index + 1})`, requiredIn: isNeeded ? path : undefined });
        into(`(#${index + 1})`, checker.getTypeOfSymbol(parameter), OPPOSITE[direction]);
      }
      into('()', signature.getReturnType());
    }
    for (const property of type.getProperties()) {
      if (isForeign(property) || property.name === 'prototype') continue;
      const isOptional = isOneOfMany || property.flags & ts.SymbolFlags.Optional;
      const requiredIn = direction === 'takes' && !isOptional ? path : undefined;
      facts.push({ name: `${path}.${property.name}`, requiredIn });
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
        walk(`export ${name}`, checker.getTypeOfSymbol(symbol), 'gives', []);
      }
      if (symbol.flags & ts.SymbolFlags.Type) {
        facts.push({ name: `type ${name}` });
        const parameters = symbol.declarations.flatMap(({ typeParameters = [] }) => typeParameters);
        const used =
          parameters.length > 0 && parameters.every((it) => it.default)
            ? checker.tryGetMemberInModuleExports(
                exported.name,
                checker.getSymbolAtLocation(program.getSourceFile(usesOf(file))),
              )
            : symbol;
        walk(`type ${name}`, checker.getDeclaredTypeOfSymbol(used), undefined, []);
      }
    }
  }
  return facts;
}
