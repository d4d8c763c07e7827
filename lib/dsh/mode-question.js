// Asks in the chat whether to use `hostname` or `real-ip`, at most once for each run of DSH.
import { getAddon } from '../addon.js'
import { getMessage, log } from '../log.js'
import { askQuestion, isAskingAllowed } from './chat.js'

/** @import { Agent, Context } from '../../types/dsh.js' */
/** @import { Fetcher } from './fetcher.js' */

/** @type {{ session: object, answered: Promise<void> } | undefined} It outlives a restart of the plugin. */
let asked

/**
 * Resolves once the question has an answer, or at once if this session does not show it. It never rejects.
 * @param {Context} ctx
 * @param {Fetcher} fetcher
 * @param {Agent} agent
 */
export async function askMode(ctx, fetcher, agent) {
  if (!asked && isAskingAllowed(ctx, agent) && !fetcher.settings.getReadOnlyReason()) {
    const answered = showQuestion(ctx, fetcher, agent).catch(error => log(`can't save the mode: ${getMessage(error)}`))
    asked = { session: agent.session, answered }
  }
  if (asked?.session === agent.session) await asked.answered
}

/**
 * @param {Context} ctx
 * @param {Fetcher} fetcher
 * @param {Agent} agent
 */
async function showQuestion(ctx, { settings }, agent) {
  const { language, questionHeader: header } = settings.getMessages()
  const { text, answers } = getAddon().getModeQuestion()
  const options = answers.map(({ label, description }) => ({
    label: label[language],
    description: description[language],
  }))
  const question = { id: 'fakeip-mode', header, question: text[language], options }
  const reply = await askQuestion(ctx, { agent, question, signal: settings.modeChanged })
  if (reply === 'unavailable') asked = undefined
  const answer = typeof reply === 'number' && answers[reply]
  if (answer) await settings.save([answer.edit])
}
