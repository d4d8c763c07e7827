// A DSH plugin that runs the functions which a test sends it. It is a package of its own, or DSH would serve the
// checkout's client.js in place of the installed one.
import { lookup as earlyLookup } from 'node:dns'
import { lookup as earlyPromisesLookup } from 'node:dns/promises'
import { createRequire } from 'node:module'
import { connect } from 'node:net'
import { createInterface } from 'node:readline'

export const name = 'testbed-driver'
export const inject = ['web', 'loader']

export function apply(ctx) {
  const rejections = []
  process.on('unhandledRejection', error => rejections.push(String(error?.stack ?? error)))

  async function fetch(url, { abortAfter, provider } = {}) {
    const controller = new AbortController()
    const timer = abortAfter === undefined ? undefined : setTimeout(() => controller.abort(), abortAfter)
    const started = performance.now()
    try {
      const { body, statusCode, truncated } = await (provider ? ctx.web.fetchProviders.get(provider) : ctx.web).fetch(
        { url },
        controller.signal,
      )
      return { text: body.content, statusCode, truncated, ms: performance.now() - started }
    } catch (error) {
      return {
        error: error.message,
        code: error.code,
        type: error.constructor.name,
        causeCode: error.cause?.code,
        ms: performance.now() - started,
      }
    } finally {
      clearTimeout(timer)
    }
  }

  const scope = {
    ctx,
    fetch,
    rejections,
    row: id => [...ctx.loader.entries()].find(entry => entry.options.id === id),
    load: specifier => import(specifier),
    require: createRequire(import.meta.url),
    // Live bindings, imported before the plugin changes anything.
    early: () => ({ lookup: earlyLookup, promisesLookup: earlyPromisesLookup }),
    state: {},
  }
  const { TESTBED_DRIVER_SOCKET: portOrPath } = process.env
  const socket = connect(Number(portOrPath) || portOrPath).unref()
  createInterface({ input: socket }).on('line', async line => {
    const { id, source, args } = JSON.parse(line)
    const outcome = await Promise.resolve()
      .then(() => new Function(`return ${source}`)()(scope, ...args))
      .then(
        value => ({ value }),
        error => ({ error: String(error?.stack ?? error) }),
      )
    socket.write(`${JSON.stringify({ id, ...outcome })}\n`)
  })
}
