export { formatIngredient, parseIngredient, type Ingredient } from "./ingredient.js";
export { Recipe } from "./recipe.js";
export { shoppingList, type ShoppingOptions } from "./shopping.js";
export { convert, UnitError, type Unit } from "./units.js";
