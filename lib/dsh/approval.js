// Asks the user before a private host is refused, and remembers the answers until the turn ends.
import { getMessage, log } from '../log.js'
import { ADVICE, en, formatMessage, zh } from '../messages.js'
import { askQuestion, isAskingAllowed, requestApproval } from './chat.js'

/** @import { ApprovalRequest } from '../../types/addon.js' */
/** @import { Agent, Context, ToolCall } from '../../types/dsh.js' */
/** @import { LiveSettings } from './settings.js' */
/** @typedef {{ approvals: ApprovalRequest[], deniedHosts: Set<string>, queue: Promise<unknown> }} Turn */
/** @typedef {ToolCall & { agent: Agent }} AgentCall */

/** A page can make the model fetch any number of hosts. */
const MAX_DENIALS = 3

export class Approvals {
  #ctx
  #settings
  /** @type {WeakMap<object, Turn>} By session. */
  #turns = new WeakMap()

  /**
   * @param {Context} ctx
   * @param {LiveSettings} settings
   */
  constructor(ctx, settings) {
    this.#ctx = ctx
    this.#settings = settings
  }

  /** @param {Agent} agent */
  list({ session }) {
    return this.#turns.get(session)?.approvals ?? []
  }

  /** @param {object} session */
  clearTurn(session) {
    this.#turns.delete(session)
  }

  /**
   * Asks one question at a time, so that its answer also applies to the calls that wait.
   * @param {AgentCall} call
   * @param {ApprovalRequest} request
   * @returns {Promise<string | undefined>} unless the user approves: the reason, for the model
   */
  request(call, request) {
    const turn = this.#turns.get(call.agent.session) ?? {
      approvals: [],
      deniedHosts: new Set(),
      queue: Promise.resolve(),
    }
    this.#turns.set(call.agent.session, turn)
    const denial = turn.queue.then(() => this.#findDenial(call, request, turn)).catch(() => ADVICE.unavailable)
    turn.queue = denial
    return denial
  }

  /**
   * @param {AgentCall} call
   * @param {ApprovalRequest} request
   * @param {Turn} turn
   */
  async #findDenial(call, request, { approvals, deniedHosts }) {
    if (approvals.some(({ target }) => target === request.target)) return undefined
    if (deniedHosts.has(request.host)) return ADVICE.declined
    if (deniedHosts.size >= MAX_DENIALS) return formatMessage(ADVICE.tooManyDenials, { count: MAX_DENIALS })
    const answer = isAskingAllowed(this.#ctx, call.agent) ? await this.#ask(call, request) : 'unavailable'
    if (answer === 'unavailable') return ADVICE.unavailable
    if (answer === 'no') {
      deniedHosts.add(request.host)
      return ADVICE.declined
    }
    if (answer !== 'once') approvals.push(request)
    if (answer === 'always') {
      const saving = this.#settings.save([{ key: 'allowHosts', from: [], to: [request.label] }])
      await saving.catch(error => log(`can't add ${request.target} to allowHosts: ${getMessage(error)}`))
    }
    return undefined
  }

  /**
   * @param {AgentCall} call
   * @param {ApprovalRequest} request
   */
  async #ask(call, { target, label, location }) {
    const messages = this.#settings.getMessages()
    // The punycode form exposes a name that only looks like another one.
    const shown = label === target ? target : `${label} (${target})`
    const choices = /** @type {const} */ ([
      ['turn', { label: messages.thisTurn, description: messages.thisTurnHint }],
      ['always', { label: messages.always, description: formatMessage(messages.alwaysHint, { target: label }) }],
      ['no', { label: messages.no }],
    ]).filter(([answer]) => answer !== 'always' || !this.#settings.getReadOnlyReason())
    const question = {
      id: 'fakeip-approval',
      header: messages.questionHeader,
      question: formatMessage(messages.approvalQuestion, { target: shown, location: location[messages.language] }),
      options: choices.map(([, option]) => option),
    }
    const reply = await askQuestion(this.#ctx, { agent: call.agent, signal: call.signal, question })
    if (reply !== 'unavailable') return reply === 'skipped' ? 'no' : (choices[reply]?.[0] ?? 'no')

    const outcome = await requestApproval(this.#ctx, call, {
      en: formatMessage(en.approvalOnce, { target: shown, location: location.en }),
      zh: formatMessage(zh.approvalOnce, { target: shown, location: location.zh }),
    })
    if (outcome === 'unavailable') return outcome
    return outcome === 'allowed-once' ? 'once' : 'no'
  }
}
