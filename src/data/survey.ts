import { describeImage } from '../image/header.js';
import { openImages } from './images.js';
import { mapImages, noImages } from './map-images.js';

export interface Survey {
  /** True only if no image is stored in colour. */
  grey: boolean;
  /** The median, in pixels. */
  shortSide: number;
}

/** Reads every image's header. Unreadable images are left for the loader to report. */
export async function surveyImages(path: string): Promise<Survey> {
  const sides: number[] = [];
  let grey = true;
  let firstFault: string | undefined;
  for await (const outcome of mapImages(openImages(path), describeImage)) {
    if ('error' in outcome) {
      firstFault ??= `${outcome.name}: ${outcome.error.message}`;
    } else {
      sides.push(Math.min(outcome.value.width, outcome.value.height));
      grey &&= outcome.value.grey;
    }
  }
  if (sides.length === 0) throw noImages(path, firstFault);
  return { grey, shortSide: sides.sort((a, b) => a - b)[sides.length >> 1] };
}
