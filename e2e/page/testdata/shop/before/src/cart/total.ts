import { rateFor } from "../tax";
import { price } from "../utils";

export interface Item {
  name: string;
  cents: number;
  quantity: number;
}

const sum = (items: Item[]) =>
  items.reduce((all, item) => all + item.cents * item.quantity, 0);

/** What the customer pays, in cents. */
export function total(cart: Cart): number {
  const rate = rateFor(cart.country);
  const net = Math.round(sum(cart.items) * cart.share);
  const tax = Math.round(net * rate);
  const free = net >= 5000;
  const base = free ? 0 : 490;
  const shipping = Math.round(base * (1 + rate));
  return net + tax + shipping;
}

export function receipt(cart: Cart): string {
  const lines = cart.items.map(describe);
  return [...lines, price(total(cart))].join("\n");
}

function describe({ name, quantity }: Item): string {
  return quantity + " x " + name;
}
