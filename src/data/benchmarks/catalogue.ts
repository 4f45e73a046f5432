// The public benchmarks: where their official files are, and how to read them.
import type { Checksum } from '../../download.js';
import type { RawImage } from '../../image/preprocessing.js';
import { cifarLayout, IDX_LABELS_HEADER_BYTES, idxLayout, splitRecords } from '../sources/records.js';

export type Split = 'train' | 'test';

export interface Example {
  image: RawImage;
  label: number;
}

/** Gives the inflated contents of one of a benchmark's `files`. */
export type FileLookup = (name: string) => Buffer;

export interface Benchmark {
  /** With the MD5 sums that the publishers list. */
  downloads: { url: string; checksum: Checksum }[];
  /** The files that it reads, without their folder or `.gz`. */
  files: string[];
  classes(file: FileLookup): string[];
  examples(file: FileLookup, split: Split): AsyncIterable<Example>;
}

const FASHION_SUMS = {
  'train-images-idx3-ubyte': '8d4fb7e6c68d591d4c3dfef9ec88bf0d',
  'train-labels-idx1-ubyte': '25c81989df183df01b3e8a0aad5dffbe',
  't10k-images-idx3-ubyte': 'bef4ecab320f06d8554ea6380940ec79',
  't10k-labels-idx1-ubyte': 'bb300cfdad3c16e7a12a480ee83cd310',
};

const fashionMnist: Benchmark = {
  downloads: Object.entries(FASHION_SUMS).map(([name, sum]) => ({
    url: `https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/${name}.gz`,
    checksum: `md5:${sum}`,
  })),
  files: Object.keys(FASHION_SUMS),
  classes: () => 'T-shirt/top,Trouser,Pullover,Dress,Coat,Sandal,Shirt,Sneaker,Bag,Ankle boot'.split(','),
  async *examples(file, split) {
    const prefix = split === 'train' ? 'train' : 't10k';
    const images = file(`${prefix}-images-idx3-ubyte`);
    const labels = file(`${prefix}-labels-idx1-ubyte`).subarray(IDX_LABELS_HEADER_BYTES);
    const layout = idxLayout(images);
    if (layout?.count !== labels.length) throw new Error(`the ${prefix} images and labels do not pair up`);
    let index = 0;
    for await (const record of splitRecords([images], layout)) {
      yield { image: layout.image(record), label: labels[index++] };
    }
  },
};

interface CifarFiles extends Record<Split, string[]> {
  archive: string;
  md5: string;
  names: string;
  /** The last is the label: CIFAR-100 stores the coarse one first. */
  labelBytes: number;
}

function cifar({ archive, md5, names, labelBytes, ...batches }: CifarFiles): Benchmark {
  return {
    downloads: [{ url: `https://www.cs.toronto.edu/~kriz/${archive}`, checksum: `md5:${md5}` }],
    files: [names, ...batches.train, ...batches.test],
    classes: (file) => file(names).toString().trim().split(/\s+/),
    async *examples(file, split) {
      for (const name of batches[split]) {
        const layout = cifarLayout(file(name).length, labelBytes);
        if (!layout) throw new Error(`${name} is not a whole number of records`);
        for await (const record of splitRecords([file(name)], layout)) {
          yield { image: layout.image(record), label: record[labelBytes - 1] };
        }
      }
    },
  };
}

export const BENCHMARKS = {
  'fashion-mnist': fashionMnist,
  cifar10: cifar({
    archive: 'cifar-10-binary.tar.gz',
    md5: 'c32a1d4ab5d03f1284b67883e8d87530',
    names: 'batches.meta.txt',
    labelBytes: 1,
    train: [1, 2, 3, 4, 5].map((batch) => `data_batch_${batch}.bin`),
    test: ['test_batch.bin'],
  }),
  cifar100: cifar({
    archive: 'cifar-100-binary.tar.gz',
    md5: '03b5dce01913d631647c71ecec9e9cb8',
    names: 'fine_label_names.txt',
    labelBytes: 2,
    train: ['train.bin'],
    test: ['test.bin'],
  }),
};
