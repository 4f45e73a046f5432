// The budgets that all workers share. The supervisor lends most of each, by message. A sliver is dealt out
// among the workers beforehand, so that small images cost no message and never wait behind large ones.
import { type Budget, createBudget, type Release, withAllowance } from './budget.js';
import { MIB, type Settings } from './settings.js';

const DEALT_SHARE = 1 / 32;

export type Budgets = Record<'upload' | 'decode', Budget>;
export type LoanRequest =
  { type: 'borrow'; id: number; budget: keyof Budgets; bytes: number } | { type: 'repay'; id: number };
export type LoanGrant = { type: 'lend'; id: number };

type Sizes = Pick<Settings, 'uploadBudgetMib' | 'decodeBudgetMib'>;

function eachBudget(
  sizes: Sizes,
  make: (lent: number, dealt: number, name: keyof Budgets) => Budget,
): Budgets {
  const split = (name: keyof Budgets, mib: number): Budget =>
    make(Math.floor(mib * MIB * (1 - DEALT_SHARE)), mib * MIB * DEALT_SHARE, name);
  return { upload: split('upload', sizes.uploadBudgetMib), decode: split('decode', sizes.decodeBudgetMib) };
}

export function supervisorBudgets(sizes: Sizes): Budgets {
  return eachBudget(sizes, createBudget);
}

export interface Lender {
  handle(request: LoanRequest): void;
  /** Takes back all that the worker held or was waiting for. */
  close(): void;
}

/** The supervisor's account with one worker. */
export function createLender(budgets: Budgets, send: (grant: LoanGrant) => void): Lender {
  const loans = new Map<number, Promise<Release>>();
  const takeBack = (id: number): void => {
    loans.get(id)?.then((release) => release());
    loans.delete(id);
  };
  return {
    handle(request) {
      const { id } = request;
      if (request.type === 'repay') return takeBack(id);
      const loan = budgets[request.budget].reserve(request.bytes);
      loans.set(id, loan);
      loan.then(() => send({ type: 'lend', id }));
    },
    close() {
      for (const id of loans.keys()) takeBack(id);
    },
  };
}

export interface Borrower extends Budgets {
  handle(grant: LoanGrant): void;
}

/** One worker's view of the budgets. */
export function createBorrower(
  sizes: Sizes,
  workers: number,
  send: (request: LoanRequest) => void,
): Borrower {
  const waiting = new Map<number, (release: Release) => void>();
  let lastId = 0;
  const budgets = eachBudget(sizes, (capacity, dealt, budget) =>
    withAllowance(dealt / workers, {
      capacity,
      reserve: (bytes) =>
        new Promise((grant) => {
          waiting.set(++lastId, grant);
          send({ type: 'borrow', id: lastId, budget, bytes });
        }),
    }),
  );
  return {
    ...budgets,
    handle({ id }) {
      waiting.get(id)?.(() => send({ type: 'repay', id }));
      waiting.delete(id);
    },
  };
}
