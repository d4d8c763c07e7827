// Sends web_fetch's requests through the guard, and records what the model finally received.
import { AsyncLocalStorage } from 'node:async_hooks'
import { getMessage, log } from '../log.js'
import { getTerminalCommand } from '../settings/locate.js'
import { describeResponseError, refineBodyError, toWebError } from './errors.js'
import { findProxy, listEnabledRows } from './packages.js'
import { hookProcessLookup } from './process-lookup.js'
import { LiveSettings } from './settings.js'

/** @import { ApprovalRequest, Guard } from '../../types/addon.js' */
/** @import { Context } from '../../types/dsh.js' */
/** @import { Transport } from '../transport/index.js' */
/** @import { GuardedRequest } from '../transport/request.js' */
/** @import { SendInit } from './provider.js' */

/**
 * @typedef {object} Prepared a request that was decided before the tool's body started
 * @property {GuardedRequest} request
 * @property {unknown} [error] its refusal or failure, if it has one already
 * @property {string} [refusalNote] for the model: why the user did not approve it
 */

/**
 * @typedef {object} CallState
 * @property {ApprovalRequest[]} [approvals]
 * @property {Prepared} [prepared] until a fetch takes it
 * @property {{ request: GuardedRequest, status: number } | null} [last] inside a fetch: the request that has a response
 */

const ACCEPT = 'text/html,application/xhtml+xml,text/*;q=0.9,application/json;q=0.8'

export class Fetcher {
  #ctx
  /** @type {AsyncLocalStorage<CallState>} */
  #calls = new AsyncLocalStorage()
  /** @type {Set<Promise<unknown>>} */
  #running = new Set()
  /** @type {Promise<Transport> | undefined} */
  #transport
  /** @type {(() => void) | undefined} */
  #unhookLookup

  /**
   * @param {Context} ctx
   * @param {Guard} guard
   * @param {unknown} config
   */
  constructor(ctx, guard, config) {
    this.#ctx = ctx
    this.guard = guard
    guard.setProxyFinder(findProxy)
    this.settings = new LiveSettings(ctx, guard, () => this.#onSettingsChanged())
    this.settings.start(config)
  }

  /** What the user types before `allow` or `mode`. */
  get command() {
    const names = listEnabledRows(this.#ctx).map(({ name }) => name)
    const hasChat = names.includes('@deepseek-ai/dsh-client-ui-approval') && !names.includes('@deepseek-ai/dsh-acp')
    return hasChat ? '/fakeip' : getTerminalCommand(this.settings.location)
  }

  /** Not imported with the plugin, because undici takes longer to load than all the rest. */
  loadTransport() {
    this.#transport ??= import('../transport/index.js').then(({ Transport }) => new Transport(this.guard, findProxy))
    return this.#transport
  }

  /** Behind a proxy, connects to the resolvers. */
  warmUp() {
    const warming = this.settings.waitUntilCurrent().then(() => this.guard.warmUp())
    this.#track(warming).catch(error => log(getMessage(error)))
  }

  /**
   * @param {URL} url
   * @param {ApprovalRequest[] | undefined} approvals
   * @param {AbortSignal} signal
   */
  async begin(url, approvals, signal) {
    const [transport] = await Promise.all([this.loadTransport(), this.settings.waitUntilCurrent(signal)])
    return transport.begin({ url, approvals })
  }

  /**
   * Makes `call` available to the fetch inside `next`.
   * @template T
   * @param {CallState} call
   * @param {() => Promise<T>} next
   */
  async runToolCall(call, next) {
    try {
      return await this.#track(this.#calls.run(call, next))
    } finally {
      call.prepared?.request.discard()
    }
  }

  /**
   * @template T
   * @param {() => Promise<T>} run the provider's `fetch`
   * @param {AbortSignal} [signal]
   */
  runFetch(run, signal) {
    const toolCall = this.#calls.getStore() ?? {}
    /** @type {CallState} */
    const call = { approvals: toolCall.approvals, prepared: toolCall.prepared, last: null }
    toolCall.prepared = undefined
    return this.runToolCall(call, async () => {
      await this.settings.waitUntilCurrent(signal)
      try {
        return await run()
      } catch (error) {
        call.last?.request.end(describeResponseError(error, call.last.status))
        throw refineBodyError(error)
      } finally {
        call.last?.request.end({ status: call.last.status })
      }
    })
  }

  /**
   * @param {URL} url
   * @param {SendInit} init
   * @returns {Promise<object>}
   */
  async requestOnce(url, init) {
    const call = this.#calls.getStore()
    if (call?.last === undefined) return this.runFetch(() => this.requestOnce(url, init))
    const { userAgent, signal, checkRoute } = init
    call.last?.request.end({ status: call.last.status })
    call.last = null
    /** @type {Partial<Prepared>} */
    const prepared = call.prepared?.request.url.origin === url.origin ? call.prepared : {}
    if (prepared === call.prepared) call.prepared = undefined
    try {
      const request = (prepared.request ??= await this.begin(url, call.approvals, signal))
      if (prepared.error) throw prepared.error
      await checkRoute((await request.decide(signal)).route)
      const transport = await this.loadTransport()
      const response = await transport.fetchOnce(request, { 'user-agent': userAgent, accept: ACCEPT }, signal)
      call.last = { request, status: response.status }
      // DSH 0.2.1 expects `{ response, close }`, and later versions a Response. This is both.
      return Object.assign(response, { response, close: async () => {} })
    } catch (error) {
      prepared.request?.endWithError(error, signal)
      throw toWebError(error, {
        signal,
        step: prepared.request?.step,
        note: prepared.refusalNote,
        command: this.command,
      })
    }
  }

  /** Running fetches finish first. */
  async close() {
    this.settings.close()
    this.#unhookLookup?.()
    await Promise.allSettled(this.#running)
    this.#retirePools()
    this.guard.close()
  }

  /**
   * @template T
   * @param {Promise<T>} work
   */
  #track(work) {
    this.#running.add(work)
    return work.finally(() => this.#running.delete(work))
  }

  #onSettingsChanged() {
    this.#retirePools()
    this.#unhookLookup?.()
    this.#unhookLookup = this.guard.settings().processLookup ? hookProcessLookup(this.guard) : undefined
  }

  #retirePools() {
    // If the transport failed to load, each fetch reports that.
    this.#transport?.then(transport => transport.pools.retireAll()).catch(() => {})
  }
}
