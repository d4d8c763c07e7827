import { createElement as h, useLayoutEffect, useReducer, useRef, useState } from 'react'
import { DecisionRow } from './decision.js'
import { t } from './locale.js'
import { renderAlert, renderHint, renderSection } from './parts.js'
import { server } from './server.js'

/** @import { Decision } from '../types/addon.js' */

/** @param {import('./actions.js').Shared} shared */
export function RecentPanel(shared) {
  const { value, error } = server.recent.use()
  const latest = value ?? []
  const [filter, setFilter] = useState('')
  const [isRefusedOnly, setRefusedOnly] = useState(false)
  const { ordered, isFrozen, listProps } = useStableOrder(latest)

  const staleAlert = error && renderAlert(t('stale', { cause: error }))
  if (latest.length === 0)
    return renderSection('recent', staleAlert || renderHint(t(value ? 'recent.none' : 'loading')))

  const host = parseFilter(filter)
  const matching = ordered.filter(({ target, label, outcome }) => {
    return (target.includes(host) || label.includes(host)) && (!isRefusedOnly || outcome === 'refused')
  })
  const filterBox = h('input', {
    type: 'text',
    className: 'grow',
    value: filter,
    placeholder: t('recent.filter'),
    'aria-label': t('recent.filter'),
    onChange: event => setFilter(event.target.value),
  })
  const refusedBox = h('input', {
    type: 'checkbox',
    checked: isRefusedOnly,
    onChange: event => setRefusedOnly(event.target.checked),
  })
  const rows = matching.map(decision => h(DecisionRow, { key: decision.id, decision, ...shared }))
  const newest = isFrozen && latest[0]
  return renderSection(
    'recent',
    h('div', { className: 'row' }, filterBox, h('label', { className: 'choice' }, refusedBox, t('recent.refusedOnly'))),
    h(
      'ul',
      { className: 'card list scrolling', ...listProps },
      rows.length > 0 ? rows : h('li', { className: 'hint' }, t('recent.noMatch')),
    ),
    newest &&
      h(
        'p',
        { className: `dot ${newest.outcome}`, role: 'status' },
        t('recent.newest', { decision: `${t(newest.outcome)} ${newest.label}` }),
      ),
    staleAlert,
  )
}

/**
 * While the list has the pointer or the focus, its rows keep their order and new ones are appended.
 * @param {Decision[]} latest
 */
function useStableOrder(latest) {
  const [, rerender] = useReducer(count => count + 1, 0)
  const list = useRef(/** @type {HTMLElement | null} */ (null))
  const previous = useRef(/** @type {Decision[]} */ ([]))
  const isInUse = list.current?.matches(':hover, :focus-within') || document.querySelector('.fig dialog[open]')
  const indices = new Map(previous.current.map(({ id }, index) => [id, index]))
  const getIndex = (/** @type {Decision} */ { id }) => indices.get(id) ?? indices.size
  const ordered = isInUse ? latest.toSorted((a, b) => getIndex(a) - getIndex(b)) : latest
  previous.current = ordered

  const topId = ordered[0]?.id
  // `scrollTo` may return a promise, which React would call as a cleanup function.
  useLayoutEffect(() => void list.current?.scrollTo({ top: 0 }), [topId])
  // During a blur event, the next element does not have the focus yet.
  const listProps = { ref: list, onPointerLeave: rerender, onBlur: () => setTimeout(rerender) }
  return { ordered, isFrozen: ordered[0] !== latest[0], listProps }
}

/** @param {string} typed a part of a host, or a whole URL */
function parseFilter(typed) {
  const text = typed.trim().toLowerCase()
  const url = text.includes('://') ? text : `http://${text}`
  return text.includes('/') && URL.canParse(url) ? new URL(url).host : text
}
