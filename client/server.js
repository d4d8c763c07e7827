// The plugin's routes on DSH's server.
import { useSyncExternalStore } from 'react'
import { ID, t } from './locale.js'

/** @import { Decision, Field, Status } from '../types/addon.js' */

const POLL_INTERVAL_MS = 2000
const REQUEST_TIMEOUT_MS = 20_000

/** The server may or may not have handled the request. */
export class NoReplyError extends Error {}

/** @param {unknown} error */
export const getMessage = error => (error instanceof Error ? error.message : String(error))

/**
 * @param {string} route
 * @param {object} [body]
 */
export async function callRoute(route, body = {}) {
  const init = {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  }
  // The URL is relative, because DSH may be served under a path.
  const response = await fetch(`api/${ID}/${route}`, init).catch(() => undefined)
  const result = await response?.json().catch(() => undefined)
  if (response?.ok && result) return result
  throw result?.error ? new Error(result.error) : new NoReplyError(t('noReply'))
}

/**
 * Polls a route while a component on a visible page uses its value.
 * @template T
 * @param {string} route
 */
function createPoller(route, intervalMs = POLL_INTERVAL_MS) {
  /** @type {{ value?: T, error?: string }} After an error, `value` is the last one received. */
  let state = {}
  /** @type {Set<() => void>} */
  const listeners = new Set()
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer
  let lastRequestId = 0

  async function refresh() {
    const requestId = ++lastRequestId
    clearTimeout(timer)
    const isVisible = listeners.size > 0 && !document.hidden
    const next = isVisible
      ? await callRoute(route).then(
          value => ({ value }),
          error => ({ value: state.value, error: getMessage(error) }),
        )
      : state
    if (requestId !== lastRequestId) return
    state = listeners.size > 0 ? next : {}
    for (const listener of listeners) listener()
    if (listeners.size > 0) timer = setTimeout(refresh, intervalMs)
  }

  /** @param {() => void} listener */
  function subscribe(listener) {
    if (listeners.add(listener).size === 1) void refresh()
    return () => void listeners.delete(listener)
  }
  return { refresh, use: () => useSyncExternalStore(subscribe, () => state) }
}

/**
 * @template T
 * @typedef {ReturnType<typeof createPoller<T>>} Poller
 */
/** @typedef {{ path: string, fields: Field[], readOnly: 'dsh' | 'overlay' | null }} Stored */
/** @typedef {Status | { initError: import('../lib/dsh/mount.js').InitError }} Health */

export const server = {
  // Polled less often, because each request probes the network.
  status: /** @type {Poller<Health>} */ (createPoller('status', 2 * POLL_INTERVAL_MS)),
  recent: /** @type {Poller<Decision[]>} */ (createPoller('recent')),
  settings: /** @type {Poller<Stored>} */ (createPoller('settings')),
}

/** It does not wait for the status, whose probes may take seconds. */
export function refreshAll() {
  void server.status.refresh()
  return Promise.all([server.recent.refresh(), server.settings.refresh()])
}
