import type { MethodName } from '../choices.js';
import { cavl } from './cavl.js';
import { d2cnn } from './d2cnn.js';
import { dcnn } from './dcnn.js';
import type { MethodFactory } from './method.js';
import { papi } from './papi.js';
import { plood } from './plood.js';
import { proden } from './proden.js';

export const METHODS: Record<MethodName, MethodFactory> = { plood, d2cnn, proden, papi, cavl, dcnn };
