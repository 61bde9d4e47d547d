// Node loads a module once. A block that follows a change to a file has a query in its address, and so do its imports.
import { isExample, nameOf } from "./events.cjs";

export async function resolve(specifier, context, next) {
  const found = await next(specifier, context);
  const query = /\?saves=\d+/.exec(context.parentURL)?.[0];
  return query && isExample(nameOf(found.url)) && !found.url.includes("?") ? { ...found, url: found.url + query } : found;
}
