/** A small server for one team. Durability (`fsync`, `synchronous_commit`, `full_page_writes`) stays as Postgres ships it. */
const SETTINGS = {
  listen_addresses: "127.0.0.1",
  unix_socket_directories: "",
  max_connections: 150,

  // Little memory, and no process that Deputy has no use for.
  shared_buffers: "32MB",
  wal_buffers: "512kB",
  max_locks_per_transaction: 32,
  max_pred_locks_per_transaction: 10,
  io_method: "sync",
  io_max_concurrency: 4,
  autovacuum_worker_slots: 3,
  max_worker_processes: 0,
  wal_level: "minimal",
  max_wal_senders: 0,
  max_logical_replication_workers: 0,
  max_parallel_workers_per_gather: 0,
  jit: "off",

  // Bounds what a start after a crash has to replay.
  max_wal_size: "128MB",
  min_wal_size: "32MB",

  // Failed statements and their errors quote what people wrote.
  log_min_messages: "log",
  log_min_error_statement: "panic",
  log_error_verbosity: "terse",
  log_checkpoints: "off",
};

export function serverOptions(port: number): string[] {
  return Object.entries({ ...SETTINGS, port }).map(([name, value]) => `--${name}=${value}`);
}
