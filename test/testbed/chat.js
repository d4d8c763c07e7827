// A chat in DSH's web profile. The wheel's chat UI can't start, so a listener answers the questions in its place.
import { createTempDirectory } from './install.js'
import { startModel } from './model.js'
import { createWebHome, startWeb } from './web.js'

/** Runs inside DSH. */
async function openSession({ ctx, state }, cwd, answers, preset) {
  state.questions = []
  const answerQuestion = async ({ questions: [question], signal }) => {
    state.questions.push(question)
    const label =
      answers.shift() ??
      (await new Promise((resolve, reject) => {
        state.answer = resolve
        signal.addEventListener('abort', () => reject(signal.reason))
      }))
    return { answers: [{ id: question.id, selected: label === 'Skip' ? [] : [label] }] }
  }
  ctx.on('user-questions/request', answerQuestion, { prepend: true })
  const created = await ctx.get('agents').create({
    sessionId: crypto.randomUUID(),
    meta: { cwd },
    agentOptions: ctx.get('agentDefaultModel').currentSelection(),
    setup: async scope => void (await ctx.get('agentPresets').mount(scope, preset)),
  })
  state.agent = created.agent
}

/** Runs inside DSH. */
function runTurn({ ctx, state }) {
  const content = [{ type: 'text', text: 'Fetch the pages.' }]
  return new Promise(resolve => {
    ctx.on('session/event', (session, { type }) => session === state.agent.session && type === 'turn/end' && resolve())
    state.agent.followup({ id: crypto.randomUUID(), role: 'user', content, source: { kind: 'user' } })
  })
}

/** `answers` holds the label to select for each question, or `Skip`. A further question waits for `answer(label)`. */
export async function startChat(
  t,
  steps,
  answers,
  { preset = 'standard', config = { mode: 'real-ip' }, env, patch } = {},
) {
  const model = await startModel(steps)
  const dsh = await startWeb(createWebHome(), { env: { ...model.env, ...env }, config, patch })
  t.after(() => dsh.stop())
  await dsh.run(openSession, createTempDirectory('work'), answers, preset)
  return {
    dsh,
    model,
    listQuestions: () => dsh.run(({ state }) => state.questions),
    answer: label => dsh.run(({ state }, selected) => state.answer(selected), label),
    runTurn: () => dsh.run(runTurn).then(() => model.results),
  }
}
