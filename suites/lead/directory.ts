import { z } from 'zod';
import type { Service } from '../shop/http.js';
import { answering, refusing, serveMcp } from '../shop/mcp.js';

const FIRMS = new Map([['Analytical Engines', { employees: 120, fit: 0.9 }]]);

/** A stand-in directory of companies. */
export function startDirectory(): Promise<Service> {
  return serveMcp('lookup', z.object({ company: z.string() }), ({ company }) => {
    const firm = FIRMS.get(company);
    return firm ? answering(firm) : refusing('no such company');
  });
}
