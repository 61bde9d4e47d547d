import { formatIngredient, type Ingredient } from "./ingredient.js";
import type { Recipe } from "./recipe.js";
import { convert, UNITS } from "./units.js";

export interface ShoppingOptions {
  /** Names of things that are already at home. */
  pantry?: string[];
}

/** Adds up the ingredients of several recipes, with one line for each thing to buy, in alphabetical order. */
export function shoppingList(recipes: Recipe[], { pantry = [] }: ShoppingOptions = {}): string[] {
  const totals = new Map<string, Ingredient>();
  for (const { amount, unit, name } of recipes.flatMap((recipe) => recipe.ingredients)) {
    if (pantry.includes(name)) continue;
    const base = unit && UNITS[unit].base;
    const total = totals.get(`${name} ${base}`) ?? { amount: 0, unit: base, name };
    total.amount += unit && base ? convert(amount, unit, base) : amount;
    totals.set(`${name} ${base}`, total);
  }
  return [...totals.values()].sort((a, b) => a.name.localeCompare(b.name)).map(formatIngredient);
}
