// The baseline with no guard: DSH's provider sends through undici's default dispatcher, as DSH 0.4 does.
import { Agent, EnvHttpProxyAgent, fetch } from 'undici'

export const inject = ['web']

export function apply(ctx) {
  const dispatcher = process.env.HTTPS_PROXY ? new EnvHttpProxyAgent() : new Agent()
  void ctx.root.loader.await().then(() => {
    ctx.web.fetchProviders.get('http').requestOnce = async (url, signal) => {
      const response = await fetch(url, { signal, dispatcher, redirect: 'manual' })
      return Object.assign(response, { response, close: async () => {} })
    }
  })
}
