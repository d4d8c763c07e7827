import { createElement as h } from 'react'
import { Actions } from './actions.js'
import { localize, t } from './locale.js'
import { renderHint } from './parts.js'

/** @param {import('./actions.js').Shared & { decision: import('../types/addon.js').Decision }} props */
export function DecisionRow({ decision, ...shared }) {
  const { label, outcome, hasFailed, text, result, actions, count, at } = decision
  const isNowAllowed =
    outcome === 'refused' && actions.some(action => action.kind === 'Save' && action.edit.from.length)
  const details = [localize(text), result && localize(result), isNowAllowed && t('nowAllowed')].filter(Boolean)
  const time = new Date(at).toLocaleString(t('language'), { dateStyle: 'medium', timeStyle: 'medium' })
  const heading = h(
    'p',
    null,
    h('span', { className: 'name' }, `${t(outcome)} ${label}`),
    h('span', { className: 'hint' }, count > 1 ? ` · ${time} · ${t('times', { count })}` : ` · ${time}`),
  )
  return h(
    'li',
    { className: 'row' },
    h('div', { className: `grow dot ${hasFailed ? 'failed' : outcome}` }, heading, renderHint(details.join(' · '))),
    h(Actions, { actions, ...shared }),
  )
}
