import { formatIngredient, parseIngredient, type Ingredient } from "./ingredient.js";

/** A dish, with the ingredients for a number of servings. */
export class Recipe {
  readonly ingredients: Ingredient[] = [];

  constructor(
    readonly title: string,
    readonly servings: number,
  ) {
    if (!(servings > 0)) throw new RangeError(`${title} must serve at least one person`);
  }

  /** Adds a line such as "150 g flour", and returns the recipe so that calls can be chained. */
  add(line: string): this {
    this.ingredients.push(parseIngredient(line));
    return this;
  }

  /** Makes a copy for another number of servings. The original stays as it is. */
  scaleTo(servings: number): Recipe {
    const scaled = new Recipe(this.title, servings);
    for (const each of this.ingredients) {
      scaled.ingredients.push({ ...each, amount: (each.amount * servings) / this.servings });
    }
    return scaled;
  }

  /** Lists the title and then one ingredient a line. */
  toString(): string {
    const lines = this.ingredients.map((each) => `- ${formatIngredient(each)}`);
    return [`${this.title} for ${this.servings}`, ...lines].join("\n");
  }
}
