import { convert, UNITS, type Unit } from "./units.js";

/** An amount of one thing. Things that are counted, such as eggs, have no unit. */
export interface Ingredient {
  amount: number;
  unit?: Unit;
  name: string;
}

const LINE = new RegExp(`^(\\d+(?:\\.\\d+)?)(?:/([1-9]\\d*))? +(?:(${Object.keys(UNITS).join("|")}) +)?(.+)$`);

/**
 * Reads one line of a recipe. The amount comes first, as a number or a fraction.
 *
 * @example
 * parseIngredient("1/2 tsp salt"); //=> { amount: 0.5, unit: "tsp", name: "salt" }
 * parseIngredient("2 eggs"); //=> { amount: 2, name: "eggs" }
 */
export function parseIngredient(line: string): Ingredient {
  const found = LINE.exec(line.trim());
  if (!found) throw new SyntaxError(`"${line}" needs an amount first, as in "150 g flour"`);
  const [, top, bottom = "1", unit, name] = found;
  return { amount: Number(top) / Number(bottom), ...(unit && { unit: unit as Unit }), name };
}

/**
 * Writes an ingredient as a line, in kilograms or litres once it is that much.
 *
 * @example
 * formatIngredient({ amount: 1500, unit: "g", name: "potatoes" }); //=> "1.5 kg potatoes"
 */
export function formatIngredient({ amount, unit, name }: Ingredient): string {
  if (amount >= 1000 && (unit === "g" || unit === "ml")) {
    const larger = unit === "g" ? "kg" : "l";
    return formatIngredient({ amount: convert(amount, unit, larger), unit: larger, name });
  }
  return [String(Number(amount.toFixed(2))), unit, name].filter(Boolean).join(" ");
}
