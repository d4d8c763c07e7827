// Decides a web_fetch call before the tool's body runs, so that a question does not count against the tool's timeout.
// `tools/pre-execute` can't do this: DSH runs it for one call at a time, so public pages would wait for each other.
import { raceWithAbort } from '../transport/decide.js'
import { Approvals } from './approval.js'
import { TIMEOUT } from './errors.js'
import { askMode } from './mode-question.js'

/** @import { ApprovalRequest } from '../../types/addon.js' */
/** @import { Context } from '../../types/dsh.js' */
/** @import { AgentCall } from './approval.js' */
/** @import { Fetcher, Prepared } from './fetcher.js' */
/** @import { Mount } from './mount.js' */

/**
 * @param {Context} ctx
 * @param {Fetcher} fetcher
 * @param {Mount} mount
 */
export function hookToolCalls(ctx, fetcher, mount) {
  const approvals = new Approvals(ctx, fetcher.settings)

  /**
   * @param {URL} url
   * @param {AgentCall} call
   * @param {ApprovalRequest[]} approved
   * @returns {Promise<Prepared>}
   */
  async function decide(url, call, approved) {
    const request = await fetcher.begin(url, approved, call.signal)
    const error = await findError(call, signal => request.decide(signal))
    return { request, error }
  }

  /**
   * Runs `work` under the provider's timeout, and returns its error.
   * @param {AgentCall} call
   * @param {(signal: AbortSignal) => Promise<unknown>} work
   */
  async function findError(call, work) {
    const timeout = new AbortController()
    const expire = () => timeout.abort(Object.assign(new Error('timed out'), { name: 'TimeoutError', code: TIMEOUT }))
    const timer = setTimeout(expire, mount.getTimeoutMs())
    try {
      await work(AbortSignal.any([call.signal, timeout.signal]))
    } catch (error) {
      return error
    } finally {
      clearTimeout(timer)
    }
  }

  /**
   * @param {URL} url
   * @param {AgentCall} call
   */
  async function prepare(url, call) {
    const approved = [...approvals.list(call.agent)]
    const prepared = await decide(url, call, approved)
    const { request } = prepared
    const { step } = request
    let shouldDecideAgain = false
    if (step?.kind === 'Refuse' && step.approval) {
      prepared.refusalNote = await approvals.request(call, step.approval)
      shouldDecideAgain = prepared.refusalNote === undefined
      if (shouldDecideAgain) approved.push(step.approval)
    } else if (step?.asksMode) {
      const answered = askMode(ctx, fetcher, call.agent)
      if (step.suggestsHostnameMode) prepared.error ??= await findError(call, signal => request.connect(signal))
      if (step.suggestsHostnameMode && prepared.error) {
        await raceWithAbort(answered, call.signal)
        shouldDecideAgain = fetcher.settings.mode === 'hostname'
      }
    }
    if (!shouldDecideAgain) return { approvals: approved, prepared }
    request.discard()
    return { approvals: approved, prepared: await decide(url, call, approved) }
  }

  ctx.on(
    'tools/execute',
    async (call, next) => {
      const url = call.name === 'web_fetch' && parseFetchableUrl(call.arguments?.url)
      if (!url || !call.agent || mount.getProviderSetup().kind !== 'Guarded') return next()
      // If the preparation fails, the provider decides by itself and reports the cause.
      const state = await prepare(url, { ...call, agent: call.agent }).catch(() => ({}))
      return fetcher.runToolCall(state, next)
    },
    { prepend: true },
  )
  ctx.on('session/event', (session, { type }) => {
    if (type === 'turn/start' || type === 'turn/end') approvals.clearTurn(session)
    if (type === 'turn/start') fetcher.warmUp()
  })
}

/**
 * The provider has its own errors for the URLs that this rejects.
 * @param {unknown} text
 */
function parseFetchableUrl(text) {
  const url = typeof text === 'string' && URL.parse(text)
  return url && /^https?:$/.test(url.protocol) && !url.username && !url.password ? url : undefined
}
