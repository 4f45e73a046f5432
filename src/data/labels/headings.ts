// What a column's heading says about it.
import { hasImageExtension } from '../../image/extensions.js';
import { fold } from '../text.js';

const IMAGE = /^((image|img|photo|picture|file)s? ?(file ?)?(name|path|id)?|path|name|id|index)$/;
const LABEL =
  /^(?:(?:candidate|partial|possible) )?(label|candidate|class|category|categories|tag|vote|answer|annotation)(?:e?s)?(?: ?(?:name|set)s?)?(?: ?(?:\d+|\b[a-z]))?$/;
const ANNOTATOR = /^(annotator|rater|labell?er|worker|judge|expert|reviewer|coder|voter)(?: ?\d+| [a-z])$/;
const REMARK =
  /\b(ids?|index|idx|row|no|nr|notes?|comments?|remarks?|description|caption|confidence|conf|certainty|score|probability|prob|weight|count|total|sum|date|time|timestamp|created|updated|url|source|author|photographer|licen[cs]e|location|split|fold|width|height|size|status|annotator|rater|labell?er|worker|reviewer|user|name|unnamed)( \d+)?$/;
const FLAG =
  /^(is|has) |\b(checked|verified|reviewed|done|valid|flag|flagged|keep|include|exclude|confidence|weight|count|total|sum|id|notes|comments?|split)$/;
const LAST_RESORT = /^((true|gold) (label|class)|(ground )?truth|(label|class|category) (id|index))$/;
const TRUTH = /\b(true|truth|gold|gt|predicted|prediction|pred)\b/;

/** "Image_Name", "imageName" and "image name:" are one heading. */
function words(heading: string): string {
  return fold(heading.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2').replace(/\(s\)|[_.:#*-]/g, ' '));
}

export function isImageName(cell: string): boolean {
  return hasImageExtension(cell.trim());
}

export function isImageHeading(heading: string): boolean {
  return IMAGE.test(words(heading));
}

/** "image" beats "id" where a table has both. */
export function isPlainImageHeading(heading: string): boolean {
  return isImageHeading(heading) && !/^(name|id|index)$/.test(words(heading));
}

/** For a column of labels, the word it shares with its siblings: "vote" for "Vote 2". */
export function labelFamily(heading: string): string | undefined {
  return (LABEL.exec(words(heading)) ?? ANNOTATOR.exec(words(heading)))?.[1];
}

export function isAnnotatorHeading(heading: string): boolean {
  return ANNOTATOR.test(words(heading)) || labelFamily(heading) === 'vote';
}

/** "class_id" or "true_label" holds the labels only if no other column can. */
export function isLastResortHeading(heading: string): boolean {
  return LAST_RESORT.test(words(heading));
}

/** Notes, ids, confidences and the like; and true or predicted labels, which are not candidates. */
export function isRemarkHeading(heading: string): boolean {
  return REMARK.test(words(heading)) || TRUTH.test(words(heading));
}

/** A yes-or-no column that is bookkeeping, not a class. */
export function isFlagHeading(heading: string): boolean {
  return FLAG.test(words(heading));
}
