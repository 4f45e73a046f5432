import { existsSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';

const QUOTA_FILES = [['cpu.max'], ['cpu/cpu.cfs_quota_us', 'cpu/cpu.cfs_period_us']];

/** The cores this process may really use. Node 20 counts its affinity but not a container's quota. */
export function usableCpus(cgroupRoot = '/sys/fs/cgroup'): number {
  const paths = QUOTA_FILES.map((names) => names.map((name) => `${cgroupRoot}/${name}`)).find((group) =>
    group.every(existsSync),
  );
  const [quota, period] = (paths ?? []).flatMap((path) =>
    readFileSync(path, 'utf8').trim().split(' ').map(Number),
  );
  return Math.min(availableParallelism(), quota > 0 ? Math.ceil(quota / period) : Number.POSITIVE_INFINITY);
}
