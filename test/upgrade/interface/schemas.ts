/** The facts of a JSON Schema and of all below it. `direction` is `takes` or `gives`. */
export function schemaFacts(name, schema, direction, document = schema) {
  function walk(path, node, above, isOneOfMany = false) {
    if (typeof node !== 'object' || above.includes(node)) return [];
    const into = (suffix, inner, many) => walk(path + suffix, inner, [...above, node], many);
    const { $ref, anyOf = [], oneOf = [], allOf = [], properties = {}, required = [] } = node;
    const referred = $ref
      ?.split('/')
      .slice(1)
      .reduce((parent, key) => parent[key], document);
    const branches = [...anyOf, ...oneOf];
    const parts = [referred ?? [], ...allOf].flat();
    const isLeaf = branches.length + parts.length === 0;
    const kinds = [node.type ?? (isLeaf ? 'anything' : []), node.nullable ? 'null' : []].flat();
    // A key that one of several shapes requires may be left out of the others.
    const hasShapes = branches.filter((branch) => branch.properties ?? branch.$ref).length > 1;
    function presence(key) {
      if (direction === 'gives') return required.includes(key) ? {} : { gives: 'undefined' };
      const isNeeded = required.includes(key) && properties[key].default === undefined;
      return isNeeded && !isOneOfMany ? { requiredIn: path } : {};
    }
    return [
      { name: path, default: direction === 'takes' ? node.default : undefined },
      ...kinds.map((kind) => ({ name: path, [direction]: kind })),
      ...parts.flatMap((part) => into('', part, isOneOfMany)),
      ...branches.flatMap((branch) => into('', branch, hasShapes)),
      ...[node.enum ?? node.const ?? []]
        .flat()
        .map((value) => ({ name: `${path} = ${value}`, choiceOf: path })),
      ...(direction === 'takes' && node.type === 'string' && !(node.enum ?? node.const)
        ? [{ name: path, takes: 'any string' }]
        : []),
      ...Object.entries(properties).flatMap(([key, inner]) => [
        { name: `${path}.${key}`, ...presence(key) },
        ...into(`.${key}`, inner),
      ]),
      ...into('[]', node.items),
      ...into('.*', node.additionalProperties),
    ];
  }
  return walk(name, schema, []);
}

/** The routes of an OpenAPI document, with their parameters and the fields of their bodies. */
export function openApiFacts(document) {
  const bodyFacts = (name, body, direction) =>
    Object.values(body?.content ?? {}).flatMap(({ schema }) =>
      schemaFacts(name, schema, direction, document),
    );
  return Object.entries(document.paths).flatMap(([url, operations]) =>
    Object.entries(operations).flatMap(([method, { parameters = [], requestBody, responses }]) => {
      const route = `route ${method.toUpperCase()} ${url.replace(/{\w+}/g, '{}')}`;
      return [
        { name: route },
        ...parameters
          .filter((parameter) => parameter.in !== 'path')
          .flatMap(({ in: place, name, schema, required }) => [
            { name: `${route} ${place}.${name}`, requiredIn: required ? route : undefined },
            ...schemaFacts(`${route} ${place}.${name}`, schema, 'takes', document),
          ]),
        ...bodyFacts(`${route} body`, requestBody, 'takes'),
        ...Object.entries(responses).flatMap(([status, body]) =>
          bodyFacts(`${route} ${status}`, body, 'gives'),
        ),
      ];
    }),
  );
}

/** Each key of an answer that has no schema. One answer does not tell which types a key may have. */
export function keyFacts(path, value) {
  if (Array.isArray(value)) return value.flatMap((item) => keyFacts(`${path}[]`, item));
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => [
    { name: `${path}.${key}`, shownAs: [key] },
    ...keyFacts(`${path}.${key}`, inner),
  ]);
}
