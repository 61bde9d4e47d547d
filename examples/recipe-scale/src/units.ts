export type Unit = "g" | "kg" | "ml" | "l" | "tsp" | "tbsp";

export const UNITS: Record<Unit, { base: Unit; size: number }> = {
  g: { base: "g", size: 1 },
  kg: { base: "g", size: 1000 },
  ml: { base: "ml", size: 1 },
  l: { base: "ml", size: 1000 },
  tsp: { base: "ml", size: 5 },
  tbsp: { base: "ml", size: 15 },
};

/** Thrown when a weight is to be converted to a volume, or the other way round. */
export class UnitError extends Error {
  name = "UnitError";
}

/**
 * Converts an amount to another unit of the same kind.
 *
 * @example
 * convert(3, "tbsp", "ml"); //=> 45
 * convert(250, "g", "kg"); //=> 0.25
 */
export function convert(amount: number, from: Unit, to: Unit): number {
  if (UNITS[from].base !== UNITS[to].base) {
    throw new UnitError(`Cannot convert ${from} to ${to}: one is a weight and the other a volume`);
  }
  return (amount * UNITS[from].size) / UNITS[to].size;
}
