/** The path of each property of a JSON Schema, and each value that it lists. */
export function schemaNames(path, schema, document = schema, above = []) {
  if (typeof schema !== 'object' || above.includes(schema)) return [];
  const into = (suffix, inner) => schemaNames(path + suffix, inner, document, [...above, schema]);
  const { $ref, anyOf = [], oneOf = [], allOf = [], properties = {} } = schema;
  const referred = $ref
    ?.split('/')
    .slice(1)
    .reduce((node, key) => node[key], document);
  return [
    ...[referred, ...anyOf, ...oneOf, ...allOf].flatMap((branch) => into('', branch)),
    ...[schema.enum ?? schema.const ?? []].flat().map((value) => `${path} = ${value}`),
    ...Object.entries(properties).flatMap(([key, inner]) => [
      `${path}.${key}`,
      ...into(`.${key}`, inner),
    ]),
    ...into('[]', schema.items),
    ...into('.*', schema.additionalProperties),
  ];
}

/** The parameters, and the fields of the requests and responses, of an OpenAPI document. */
export function openApiNames(document) {
  const bodyNames = (path, body) =>
    Object.values(body?.content ?? {}).flatMap(({ schema }) => schemaNames(path, schema, document));
  return Object.entries(document.paths).flatMap(([url, operations]) =>
    Object.entries(operations).flatMap(([method, { parameters = [], requestBody, responses }]) => {
      const route = `field ${method.toUpperCase()} ${url.replace(/{\w+}/g, '{}')}`;
      return [
        ...parameters
          .filter((parameter) => parameter.in !== 'path')
          .flatMap(({ in: place, name, schema }) => [
            `${route} ${place}.${name}`,
            ...schemaNames(`${route} ${place}.${name}`, schema, document),
          ]),
        ...bodyNames(`${route} body`, requestBody),
        ...Object.entries(responses).flatMap(([status, body]) =>
          bodyNames(`${route} ${status}`, body),
        ),
      ];
    }),
  );
}

/** The path of each key of an answer that has no schema. */
export function keyNames(path, value) {
  if (Array.isArray(value)) return value.flatMap((item) => keyNames(`${path}[]`, item));
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => [
    `${path}.${key}`,
    ...keyNames(`${path}.${key}`, inner),
  ]);
}
