import { createElement as h, useLayoutEffect, useRef } from 'react'
import { Actions } from './actions.js'
import { ID, localize, t, useLanguage } from './locale.js'
import { renderAlert, renderHint, renderSection } from './parts.js'
import { server } from './server.js'
import { BADGE_STYLE } from './style.js'

/** @import { ResolverHealth } from '../native.js' */
/** @import { ModeQuestion } from '../types/addon.js' */
/** @import { Shared } from './actions.js' */

/** @param {Shared} shared */
export function StatusPanel(shared) {
  const content = renderStatus(server.status.use(), shared)
  return renderSection('status', h('div', { className: 'card stack steady', ref: useStableHeight() }, ...content))
}

/**
 * @param {ReturnType<typeof server.status.use>} state
 * @param {Shared} shared
 */
function renderStatus({ value, error }, shared) {
  if (error) return [renderAlert(t('stale', { cause: error }))]
  if (!value) return [renderHeadline(t('checking'))]
  if ('initError' in value) {
    return [renderHeadline(t(`initError.${value.initError.kind}`), 'error'), h('p', null, value.initError.message)]
  }
  const problems = value.problems.map(({ level, text, actions }) => {
    const cause = h('p', { className: `grow dot ${level === 'ok' ? '' : level}` }, localize(text))
    return h('div', { className: 'row', key: text.en }, cause, h(Actions, { actions, ...shared }))
  })
  const notes = value.notes.map(note => renderHint(localize(note), { key: note.en }))
  // The settings are refreshed sooner than the status.
  const isUnanswered = shared.settings.stored?.fields.find(({ key }) => key === 'mode')?.rows[0] === 'auto'
  return [
    renderHeadline(localize(value.summary), value.level),
    problems,
    h('div', { className: 'field' }, notes),
    value.question && isUnanswered && renderQuestion(value.question, shared),
    value.resolvers.some(({ up }) => up !== null) && renderResolvers(value.resolvers),
  ]
}

/** @type {(text: string, level?: string) => import('react').ReactNode} */
const renderHeadline = (text, level = '') => h('p', { className: `dot headline ${level}`, 'aria-live': 'polite' }, text)

/**
 * @param {ModeQuestion} question
 * @param {Shared} shared
 */
function renderQuestion({ text, answers }, shared) {
  const rows = answers.map(answer => {
    const description = renderHint(localize(answer.description), { className: 'hint grow' })
    return h(
      'div',
      { className: 'row', key: answer.label.en },
      h(Actions, { actions: [answer], ...shared }),
      description,
    )
  })
  const props = { className: 'stack question', role: 'group', 'aria-labelledby': 'fig-mode-question' }
  return h('div', props, h('p', { className: 'name', id: 'fig-mode-question' }, localize(text)), rows)
}

/** @param {ResolverHealth[]} resolvers */
function renderResolvers(resolvers) {
  const rows = resolvers.map(({ url, tier, up, text }) => {
    const mark = tier === 'fallback' && h('span', { className: 'hint' }, ` · ${t('fallback')}`)
    const name = h('span', { className: `grow dot ${up ? 'ok' : 'error'}` }, url, mark)
    return h('li', { className: 'row', key: tier + url }, name, h('span', { className: 'hint' }, localize(text)))
  })
  const open = resolvers.some(({ up, tier }) => up === false && tier === 'primary')
  return h('details', { open }, h('summary', null, t('resolvers')), h('ul', { className: 'list' }, rows))
}

/** While the pointer is on a list below the card, the card keeps its height, so that the list does not move. */
function useStableHeight() {
  const card = useRef(/** @type {HTMLElement | null} */ (null))
  const previousHeight = card.current?.getBoundingClientRect().height
  const isListHovered = document.querySelector('.fig .card.list:hover') !== null
  useLayoutEffect(() => {
    if (card.current) card.current.style.height = isListHovered && previousHeight ? `${previousHeight}px` : ''
  })
  return card
}

/** @param {{ subject: { pkg?: { name: string } } }} props DSH renders this beside every plugin's title */
export const Badge = ({ subject }) => (subject.pkg?.name === ID ? h(StatusBadge) : null)

function StatusBadge() {
  useLanguage()
  const { value } = server.status.use()
  const needsAttention = value && ('initError' in value || value.level === 'error')
  return needsAttention ? h('span', { style: BADGE_STYLE }, t('badge')) : null
}
