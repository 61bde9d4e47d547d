// Node loads a module once. A block that follows a change to a file has a query in its address, and so do its imports.
import { isExample, nameOf } from "./events.cjs";

export async function resolve(specifier, context, next) {
  const found = await next(specifier, context);
  const saves = /saves=\d+/.exec(context.parentURL)?.[0];
  if (!saves || !isExample(nameOf(found.url)) || found.url.includes(saves)) return found;
  return { ...found, url: `${found.url}${found.url.includes("?") ? "&" : "?"}${saves}` };
}
