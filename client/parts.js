// Elements and hooks that the panels share.
import { createElement as h, useEffect, useRef, useState } from 'react'
import { t } from './locale.js'
import { getMessage, NoReplyError } from './server.js'

/** @import { ReactNode } from 'react' */

/** @type {(text: ReactNode, key?: string | number) => ReactNode} */
export const renderAlert = (text, key) => h('p', { role: 'alert', key }, text)
/** @type {(text: ReactNode, props?: object) => ReactNode} */
export const renderHint = (text, props) => h('p', { className: 'hint', ...props }, text)
/** @type {(title: string, ...children: ReactNode[]) => ReactNode} */
export const renderSection = (title, ...children) =>
  h(
    'section',
    { 'aria-labelledby': `fig-${title}-title` },
    h('h3', { id: `fig-${title}-title` }, t(title)),
    ...children,
  )

/**
 * A button with `isOff` keeps the focus, which a disabled one would lose.
 * @type {(text: string, onClick: () => unknown, props?: { isOff?: boolean } & Record<string, unknown>) => ReactNode}
 */
export const renderButton = (text, onClick, { isOff, ...props } = {}) =>
  h('button', { type: 'button', 'aria-disabled': isOff, onClick: () => isOff || onClick(), ...props }, text)

/**
 * Runs one action at a time. Its error is shown until the next action, or until `subject` changes.
 * @param {unknown} subject
 */
export function useAction(subject) {
  // State alone would let the second click of a double click through.
  const isRunning = useRef(false)
  const [isBusy, setBusy] = useState(false)
  const [failure, setFailure] = useState({ subject, text: '' })
  /** @param {() => unknown} action */
  async function run(action) {
    if (isRunning.current) return
    isRunning.current = true
    setBusy(true)
    setFailure({ subject, text: '' })
    try {
      await action()
    } catch (cause) {
      setFailure({
        subject,
        text: t(cause instanceof NoReplyError ? 'saveUnknown' : 'notSaved', { cause: getMessage(cause) }),
      })
    }
    isRunning.current = false
    setBusy(false)
  }
  return { run, isBusy, error: failure.subject === subject ? failure.text : '' }
}

/**
 * Resolves to the choice, or nothing for Cancel.
 * @typedef {(question: string, ...choices: string[]) => Promise<string | undefined>} Confirm
 */

/**
 * A modal question. The browser keeps it in view, closes it on Escape and restores the focus.
 * @returns {[ReactNode, Confirm]}
 */
export function useConfirm() {
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null))
  const [asked, setAsked] = useState(
    /** @type {{ question: string, choices: string[], resolve(choice?: string): void } | undefined} */ (undefined),
  )
  useEffect(() => {
    if (asked) dialog.current?.showModal()
  }, [asked])
  /** @param {string} [choice] */
  function closeWith(choice) {
    dialog.current?.close()
    asked?.resolve(choice)
  }
  /** @type {(choice?: string) => (event: import('react').MouseEvent) => void} */
  const choose = choice => event => {
    // The second click of a double click is ignored.
    if (event.detail <= 1) closeWith(choice)
  }
  const handlers = {
    onCancel: () => closeWith(),
    // This event may fire after the next question has opened.
    onClose: () => dialog.current?.open || closeWith(),
    onKeyDown: (/** @type {import('react').KeyboardEvent} */ event) => event.stopPropagation(),
  }
  const element = h(
    'dialog',
    { ref: dialog, ...handlers, 'aria-labelledby': 'fig-question' },
    h('p', { id: 'fig-question' }, asked?.question),
    h(
      'div',
      { className: 'row' },
      h('button', { type: 'button', onClick: choose() }, t('cancel')),
      asked?.choices.map(choice =>
        h('button', { type: 'button', className: 'primary', key: choice, onClick: choose(choice) }, choice),
      ),
    ),
  )
  return [element, (question, ...choices) => new Promise(resolve => setAsked({ question, choices, resolve }))]
}
