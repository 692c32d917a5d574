/** A made-up shop of three products, small enough to rank in one's head. It has no likes or carts. */

import type { Server } from "./processes";

const lines = (count: number, line: string): string => `${line}\n`.repeat(count);

/**
 * On 2024-03-05: `sofa` sold once for 10,000, `lamp` three times for 100, and `pen` five times for 1.
 * The pen also has 8 views. The day before, only the lamp sold.
 */
const EVENTS =
  "timestamp,type,product_id,price,name\n" +
  lines(1, "2024-03-04 09:00:00,order,lamp,100,Desk lamp") +
  lines(1, "2024-03-05 10:00:00,order,sofa,10000,Corner sofa") +
  lines(3, "2024-03-05 11:00:00,order,lamp,100,Desk lamp") +
  lines(5, "2024-03-05 12:00:00,order,pen,1,Pen <img src=x>") +
  lines(8, "2024-03-05 12:30:00,view,pen,,");

export const ORDER = {
  linear: ["sofa", "lamp", "pen"],
  log: ["lamp", "sofa", "pen"],
  count: ["pen", "lamp", "sofa"],
};

export function stock(server: Server): Promise<void> {
  return server.importCsv(EVENTS);
}
