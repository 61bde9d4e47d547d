#!/usr/bin/env -S npx tsx
import { formatIngredient, parseIngredient } from "./ingredient.js";

const [factor, ...lines] = process.argv.slice(2);
if (!(Number(factor) > 0)) {
  console.log('Usage: recipe-scale FACTOR LINE...\n\nMultiplies each line: recipe-scale 3 "400 g flour" "2 eggs"');
  process.exit(factor === "--help" ? 0 : 2);
}
for (const each of lines.map(parseIngredient)) {
  console.log(formatIngredient({ ...each, amount: each.amount * Number(factor) }));
}
