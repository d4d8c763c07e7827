import type { Agent } from 'node:http'
import type { ConnectionOptions, SecureContextOptions } from 'node:tls'
// @ts-ignore Only users of createDispatcher have undici installed.
import type { Dispatcher } from 'undici'
import type { Config, Decision, Guard } from './native.js'

export type { Config, Decision, Refusal, RefusalReason } from './native.js'

export interface Options {
  /**
   * A custom CA (`ca`) and a client certificate (`cert` and `key`, or `pfx`), as for `tls.createSecureContext`.
   * `checkServerIdentity` runs after Node's own check. It replaces that check, and `rejectUnauthorized: false`
   * applies, only for a host in `allowHosts` that is reached without a proxy.
   */
  tls?: SecureContextOptions & Pick<ConnectionOptions, 'checkServerIdentity' | 'rejectUnauthorized'>
  /** Called for each request and each redirect, when its response starts or it fails. */
  onDecision?(decision: Decision): void
}

export interface GuardedFetch extends AsyncDisposable {
  (...args: Parameters<typeof globalThis.fetch>): Promise<Response>
  /** Waits for the running requests, and closes the connections. */
  close(): Promise<void>
}

/**
 * A `fetch` that reaches only public hosts and those in `allowHosts`. It checks each redirect, uses the proxy
 * variables, and rejects with a `Refusal` for a private URL.
 *
 * Throws for an invalid config, and on Bun.
 */
export function createFetch(config?: Config | Guard, options?: Options): GuardedFetch

/** The same guard as an undici dispatcher. */
export function createDispatcher(config?: Config | Guard, options?: Options): Dispatcher

/** The same guard as one agent for both `node:http` and `node:https`. `destroy()` closes it. */
export function createAgent(config?: Config | Guard, options?: Options): Agent
