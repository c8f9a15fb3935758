/** Formats an amount in cents for the customer. */
export const price = (cents: number) => `€${(cents / 100).toFixed(2)}`;
