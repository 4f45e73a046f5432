// Parsers for option values that several commands share.
import { InvalidArgumentError } from 'commander';

function parser(expected: string, accepts: (value: number) => boolean): (text: string) => number {
  return (text) => {
    const value = text.trim() === '' ? Number.NaN : Number(text);
    if (!Number.isFinite(value) || !accepts(value)) throw new InvalidArgumentError(`Expected ${expected}.`);
    return value;
  };
}

export const positiveInteger = parser(
  'a whole number above 0',
  (value) => Number.isInteger(value) && value > 0,
);
export const wholeNumber = parser(
  'a whole number, 0 or more',
  (value) => Number.isInteger(value) && value >= 0,
);
export const nonNegative = parser('a number, 0 or more', (value) => value >= 0);
export const share = parser('a number from 0 to 1', (value) => value >= 0 && value <= 1);
