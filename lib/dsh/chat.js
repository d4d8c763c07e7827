// Asks the user in DSH's chat.
import { getCode } from '../log.js'

/** @import { Text } from '../../native.js' */
/** @import { Agent, Context, Question, ToolCall } from '../../types/dsh.js' */

/**
 * DSH does not ask with full access, in a subagent, or in a headless run. `userQuestions` ignores that policy.
 * @param {Context} ctx
 * @param {Agent} agent
 */
export function isAskingAllowed(ctx, { session }) {
  const approval = ctx.get('approval')
  return (approval?.overrideOf(session) ?? approval?.config?.policy ?? 'ask') === 'ask'
}

/**
 * Shows a question with our own labels.
 * @param {Context} ctx
 * @param {{ agent: Agent, signal: AbortSignal, question: Question }} request
 * @returns {Promise<number | 'skipped' | 'unavailable'>} the index of the selected option
 */
export async function askQuestion(ctx, { agent, signal, question }) {
  try {
    const reply = await ctx.get('userQuestions')?.ask({ agent, signal, questions: [question] })
    if (!reply) return 'unavailable'
    const index = question.options.findIndex(({ label }) => label === reply.answers[0]?.selected[0])
    return index === -1 ? 'skipped' : index
  } catch (error) {
    return signal.aborted || getCode(error) === 'ASK_CANCELLED' ? 'skipped' : 'unavailable'
  }
}

/**
 * Shows DSH's own prompt, whose only positive answer is "Allow once".
 * @param {Context} ctx
 * @param {ToolCall} call
 * @param {Text} reason
 */
export async function requestApproval(ctx, { agent, name, callId, signal }, reason) {
  const request = { agent, toolName: name, callId, signal, reason: reason.en, displayReason: reason }
  return (await ctx.get('approval')?.request(request)) ?? 'unavailable'
}
