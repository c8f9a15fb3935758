import { expect, test } from "vitest";
import { total } from "../src/cart/total";

test("a total is rounded once", () => {
  const items = [{ name: "Tea", cents: 333, quantity: 3 }];
  expect(total({ items, share: 0.85, country: "DE" })).toBe(1594);
});
