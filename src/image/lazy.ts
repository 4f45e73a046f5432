/** Loads something on first use, and only once. A repeated `import()` costs as much as a small decode. */
export function lazy<T>(load: () => T): () => T {
  let loaded: { value: T } | undefined;
  return () => {
    loaded ??= { value: load() };
    return loaded.value;
  };
}
