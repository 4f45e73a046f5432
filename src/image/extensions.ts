const IMAGE_EXTENSION = /\.(jpe?g|jpe|jfif|a?png|webp|gif|tiff?|bmp|avif|hei[cf]|hif)$/i;

/** Picks the images out of a folder or archive. The decoder itself goes by the bytes alone. */
export function hasImageExtension(name: string): boolean {
  return IMAGE_EXTENSION.test(name);
}
