import { createElement as h, Fragment, useEffect, useRef, useState } from 'react'
import { localize, t } from './locale.js'
import { renderAlert, renderButton } from './parts.js'
import { callRoute, getMessage } from './server.js'
import { describeStillOpen } from './state.js'

/** @import { Field, Save } from '../types/addon.js' */
/** @import { Change, Settings } from './state.js' */

/**
 * A list of hosts. Its draft holds only what is added and removed, so it never restores an entry that was revoked elsewhere.
 * @param {{ field: Field, settings: Settings, described: object }} props
 */
export function Hosts({ field: { key, rows, errors: storedErrors }, settings, described }) {
  const { from: removed = [], to: added = [], typing = '' } = settings.getChange(key) ?? {}
  const all = [...new Set([...rows, ...added])]
  const [refused, setRefused] = useState({ typing, errors: /** @type {string[]} */ ([]) })
  const input = useRef(/** @type {HTMLTextAreaElement | null} */ (null))
  const list = useScrollToEnd(all.length)

  /** @param {Partial<Change>} part */
  const change = part => settings.change({ key, from: removed, to: added, typing, ...part })

  async function addEntries() {
    try {
      /** @type {Save} */
      const { errors, added: normalized } = await callRoute('preview', { edits: [{ key, from: [], to: [typing] }] })
      if (errors.length > 0) return setRefused({ typing, errors: errors.map(({ text }) => localize(text)) })
      if (input.current?.value !== typing) return
      const to = [...new Set([...added, ...normalized.filter(row => !rows.includes(row))])]
      change({ from: removed.filter(row => !normalized.includes(row)), to, typing: '' })
    } catch (error) {
      setRefused({ typing, errors: [getMessage(error)] })
    }
  }

  /** @param {string} row */
  function toggleEntry(row) {
    if (added.includes(row)) {
      change({ to: added.filter(other => other !== row) })
      input.current?.focus()
    } else {
      change({ from: removed.includes(row) ? removed.filter(other => other !== row) : [...removed, row] })
    }
  }

  /** @param {string} row */
  function renderItem(row) {
    const isRemoved = removed.includes(row)
    const verb = isRemoved ? 'keep' : 'remove'
    const mark = isRemoved ? 'toRemove' : added.includes(row) && 'toAdd'
    const className = storedErrors.some(({ entry }) => entry === row) ? 'grow dot error' : 'grow'
    const name = h('code', null, isRemoved ? h('s', null, row) : row)
    return h(
      'li',
      { className: 'row', key: row },
      h('span', { className }, name, mark && h('span', { className: 'mark' }, t(mark))),
      renderButton(t(verb), () => toggleEntry(row), {
        className: 'small',
        'aria-label': t(`${verb}.entry`, { entry: row }),
      }),
    )
  }

  /** @param {import('react').KeyboardEvent} event */
  function onKeyDown(event) {
    if (event.key !== 'Enter' || event.nativeEvent.isComposing) return
    event.preventDefault()
    void addEntries()
  }

  // A text area, because a one-line field would join pasted lines.
  const box = h('textarea', {
    className: 'grow line',
    rows: 1,
    ref: input,
    value: typing,
    spellCheck: false,
    placeholder: t(`example.${key}`),
    onKeyDown,
    onChange: (/** @type {{ target: { value: string } }} */ { target }) => change({ typing: target.value }),
    ...described,
  })
  const stillOpen =
    key === 'allowHosts' && removed.length > 0 && settings.preview && describeStillOpen(settings.preview)
  return h(
    Fragment,
    null,
    all.length > 0 && h('ul', { className: 'card list scrolling', ref: list }, all.map(renderItem)),
    stillOpen && h('p', { className: 'dot warn' }, stillOpen),
    h('div', { className: 'row' }, box, renderButton(t('add'), addEntries, { isOff: !typing.trim() })),
    refused.typing === typing && refused.errors.map(renderAlert),
  )
}

/**
 * Scrolls a list to its end when it grows, where the new entry is.
 * @param {number} length
 */
function useScrollToEnd(length) {
  const list = useRef(/** @type {HTMLElement | null} */ (null))
  const lastLength = useRef(length)
  useEffect(() => {
    if (length > lastLength.current) list.current?.scrollTo({ top: list.current.scrollHeight })
    lastLength.current = length
  }, [length])
  return list
}
