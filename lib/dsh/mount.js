// Keeps the guard on DSH's providers. DSH looks its provider up for each fetch, and gets a guarded or a refusing one.
import { getMessage, log } from '../log.js'
import { PROVIDER_DESCRIPTION } from '../messages.js'
import { BLOCKED } from '../transport/errors.js'
import { hookMethod } from './hook.js'
import { createFakeIpProvider, getSelectedProviderId, HTTP, HTTP_FAKEIP, WebError } from './packages.js'

/** @import { Setup } from '../../types/addon.js' */
/** @import { Provider, Web } from '../../types/dsh.js' */
/** @typedef {{ kind: 'addon' | 'dsh', message: string }} InitError */
/** @typedef {{ restore(): void, reinstall(): void }} Wrapped */

const DEFAULT_TIMEOUT_MS = 30_000

export class Mount {
  /** @type {InitError | undefined} Why the guard can't run. */
  initError
  #web
  #wrap
  /** @type {Provider | undefined} */
  #fakeIpProvider
  /** @type {Map<string, { provider: Provider, wrapped: Wrapped, description: unknown }>} By provider id. */
  #attached = new Map()
  /** @type {import('./hook.js').Hook[]} */
  #hooks = []

  /**
   * @param {Web} web
   * @param {((provider: Provider) => Wrapped) | Error} wrap or why the addon did not load
   */
  constructor(web, wrap) {
    this.#web = web
    this.#wrap = wrap instanceof Error ? undefined : wrap
    if (wrap instanceof Error) this.#setInitError('addon', wrap.message)
    try {
      const providers = web.fetchProviders
      this.#hooks.push(
        hookMethod(providers, 'get', next => id => this.#guardProvider(next(id))),
        hookMethod(providers, 'values', next => () => Array.from(next(), it => this.#guardProvider(it)).values()),
        // A provider that registers or restarts emits no event.
        hookMethod(providers, 'set', next => (id, provider) => {
          this.#guardProvider(provider)
          return next(id, provider)
        }),
      )
      this.#registerFakeIpProvider()
      providers.get(HTTP)
    } catch (error) {
      this.#setUnsupported(error)
      this.#hooks.push(hookMethod(web, 'fetch', () => () => this.#refuse()))
    }
  }

  /** @returns {Setup['provider']} */
  getProviderSetup() {
    const id = this.#getActiveId()
    const provider = this.#web.fetchProviders?.get(id)
    if (provider && provider === this.#attached.get(id)?.provider) return { kind: 'Guarded' }
    return id === HTTP ? { kind: 'NotMounted' } : { kind: 'Other', id }
  }

  getTimeoutMs() {
    return this.#attached.get(this.#getActiveId())?.provider.limits?.timeoutMs ?? DEFAULT_TIMEOUT_MS
  }

  close() {
    for (const { remove } of this.#hooks) remove()
    for (const id of this.#attached.keys()) this.#detach(id)
  }

  #getActiveId() {
    return getSelectedProviderId(this.#web) ?? (this.#web.fetchProviders?.has(HTTP) ? HTTP : HTTP_FAKEIP)
  }

  #registerFakeIpProvider() {
    if (this.#web.fetchProviders.has(HTTP_FAKEIP)) {
      return log(`another plugin owns the provider "${HTTP_FAKEIP}", which is not guarded; remove that plugin`)
    }
    this.#fakeIpProvider = createFakeIpProvider(this.#web)
    if (this.#fakeIpProvider) this.#web.registerFetchProvider(this.#fakeIpProvider)
    else log(`this DSH exports no provider class, so "${HTTP_FAKEIP}" is not offered`)
  }

  /** @param {Provider | undefined} provider */
  #guardProvider(provider) {
    if (!provider || (provider.id !== HTTP && provider !== this.#fakeIpProvider)) return provider
    if (!this.#wrap) return this.#createStub(provider)
    try {
      const attached = this.#attached.get(provider.id)
      if (attached?.provider === provider) attached.wrapped.reinstall()
      else this.#attach(provider, this.#wrap)
      return provider
    } catch (error) {
      this.#setUnsupported(error)
      return this.#createStub(provider)
    }
  }

  /**
   * @param {Provider} provider
   * @param {(provider: Provider) => Wrapped} wrap
   */
  #attach(provider, wrap) {
    this.#detach(provider.id)
    if (provider.id === HTTP && this.#fakeIpProvider) {
      this.#detach(HTTP_FAKEIP)
      this.#fakeIpProvider.limits = { ...this.#fakeIpProvider.limits, ...provider.limits }
      this.#guardProvider(this.#fakeIpProvider)
    }
    this.#attached.set(provider.id, { provider, wrapped: wrap(provider), description: provider.description })
    provider.description = PROVIDER_DESCRIPTION
  }

  /** @param {string} id */
  #detach(id) {
    const attached = this.#attached.get(id)
    if (!attached) return
    this.#attached.delete(id)
    attached.wrapped.restore()
    if (attached.description) Reflect.set(attached.provider, 'description', attached.description)
    else Reflect.deleteProperty(attached.provider, 'description')
  }

  /**
   * For a provider that can't be guarded. Without the addon, one that has its own address check stays in use.
   * @param {Provider} provider
   * @returns {Provider}
   */
  #createStub(provider) {
    /** @type {Provider['fetch']} */
    const fetchWithOwnCheck = (...args) =>
      provider.fetch(...args).catch(error => {
        if (error?.code !== BLOCKED) throw error
        throw new WebError(`${error.message}. ${this.#getNotice()}`, BLOCKED, { cause: error })
      })
    return {
      id: provider.id,
      available: () => provider.available(),
      fetch: !this.#wrap && provider.resolveAddresses ? fetchWithOwnCheck : () => this.#refuse(),
    }
  }

  async #refuse() {
    const cause = 'web fetch is refused, because nothing would keep it from private addresses.'
    throw new WebError(`${cause} ${this.#getNotice()}`, BLOCKED)
  }

  #getNotice() {
    return `The plugin dsh-fakeip-guard can't run until the user fixes this: ${this.initError?.message}`
  }

  /** @param {unknown} error */
  #setUnsupported(error) {
    this.#setInitError('dsh', `this DSH is not supported (${getMessage(error)}); upgrade the plugin`)
  }

  /**
   * @param {InitError['kind']} kind
   * @param {string} message
   */
  #setInitError(kind, message) {
    if (this.initError?.message !== message) log(message)
    this.initError = { kind, message }
  }
}
