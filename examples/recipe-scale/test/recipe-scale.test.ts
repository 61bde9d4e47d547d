import assert from "node:assert/strict";
import { test } from "node:test";
import { convert, Recipe, shoppingList, UnitError } from "../src/index.js";

const pancakes = new Recipe("Pancakes", 2).add("150 g flour").add("300 ml milk").add("2 eggs");
const bread = new Recipe("Bread", 8).add("1 kg flour").add("2 tsp salt");

test("scale a recipe without changing the original", () => {
  assert.deepEqual(bread.scaleTo(4).ingredients[0], { amount: 0.5, unit: "kg", name: "flour" });
  assert.equal(bread.servings, 8);
});

test("shop for a whole weekend", () => {
  assert.deepEqual(shoppingList([pancakes, bread]), ["2 eggs", "1.15 kg flour", "300 ml milk", "10 ml salt"]);
});

test("leave out what is in the pantry", () => {
  assert.deepEqual(shoppingList([bread], { pantry: ["salt"] }), ["1 kg flour"]);
});

test("a weight is not a volume", () => {
  assert.throws(() => convert(100, "g", "ml"), UnitError);
});
