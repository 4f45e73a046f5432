/** How far a slow job other than the training loop has come. */
export interface TaskProgress {
  /** Such as "Extracting features". */
  task: string;
  done: number;
  /** Absent while it is not known. */
  total?: number;
  unit: 'images' | 'MB' | 'steps';
}

export type OnTask = (progress: TaskProgress) => void;
