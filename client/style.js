export const STYLE = `
  .fig {
    --line: var(--dsw-alias-border-l2);
    --red: var(--dsw-alias-state-error-primary);
    --blue: var(--dsw-alias-state-business-primary);
    display: grid;
    gap: 24px;
    min-width: 0;
    font-size: 13px;
    line-height: 20px;
    color: var(--dsw-alias-label-primary);
    overflow-wrap: anywhere;
    & :is(h3, p, ul, ol, fieldset, legend) { margin: 0; padding: 0; border: 0; min-width: 0; list-style: none }
    & h3 { font-size: 14px; font-weight: 500 }
    & :is(section, .stack) { display: grid; gap: 10px; min-width: 0 }
    & fieldset.stack { gap: 18px }
    & .field { display: grid; gap: 4px; align-content: start; min-width: 0 }
    & .field.changed { margin-left: -10px; padding-left: 8px; border-left: 2px solid var(--blue) }
    & .columns { display: grid; gap: 18px; grid-template-columns: repeat(auto-fit, minmax(min(300px, 100%), 1fr)) }
    & .card { padding: 12px 14px; border: 1px solid var(--line); border-radius: 12px }
    & .question { padding: 10px 12px; border-left: 2px solid var(--blue); background: var(--dsw-alias-interactive-bg-hover) }
    & .row { display: flex; flex-wrap: wrap; gap: 4px 10px; align-items: center }
    & .grow { flex: 1 1 200px; min-width: 0 }
    & .whole { flex-basis: 100% }
    & .list { display: grid; gap: 8px }
    & .scrolling { max-height: 320px; overflow-y: auto; scrollbar-gutter: stable }
    & .steady { box-sizing: border-box; align-content: start; overflow-y: auto }
    & :is(.name, legend, summary) { font-weight: 500 }
    & .headline { font-size: 15px; font-weight: 600 }
    & .hint { font-size: 12px; line-height: 18px; font-weight: 400; color: var(--dsw-alias-label-secondary) }
    & .mark { margin-left: 8px; font-size: 12px; font-weight: 400; color: var(--blue) }
    & .ok, & .allowed { --tone: var(--dsw-alias-state-success-primary) }
    & .warn, & .failed { --tone: var(--dsw-alias-state-warn-primary) }
    & .error, & .refused { --tone: var(--red) }
    & .dot { position: relative; padding-left: 16px }
    & .dot::before {
      content: '';
      position: absolute;
      left: 0;
      top: 6px;
      width: 8px;
      height: 8px;
      border-radius: 50%;
      background: var(--tone, var(--dsw-alias-label-tertiary));
    }
    & [role=alert] { color: var(--red) }
    & :is(textarea, input[type=text], code) { font: 12px/20px ui-monospace, Menlo, Consolas, monospace }
    & :is(textarea, input[type=text]) {
      box-sizing: border-box;
      width: 100%;
      padding: 6px 10px;
      border: 1px solid var(--line);
      border-radius: 8px;
      background: var(--dsw-alias-bg-layer-1);
      color: inherit;
      resize: vertical;
    }
    & textarea { field-sizing: content; min-height: 54px; max-height: 200px }
    & textarea.line { min-height: 0; resize: none }
    & :is(input[type=text], textarea).grow { width: auto }
    & :is(input, textarea)[aria-invalid=true] { border-color: var(--red) }
    & .choice { display: grid; grid-template-columns: auto 1fr; gap: 0 8px; align-items: start; cursor: pointer }
    & .choice input { margin: 3px 0 0; accent-color: var(--dsw-alias-button-primary-fill) }
    & .choice .hint { grid-column: 2 }
    & summary { cursor: pointer }
    & details[open] > summary { margin-bottom: 10px }
    & button {
      max-width: 100%;
      padding: 5px 14px;
      border: 1px solid var(--line);
      border-radius: 8px;
      background: none;
      color: inherit;
      font: inherit;
      cursor: pointer;
    }
    & button:hover { background: var(--dsw-alias-interactive-bg-hover) }
    & button.small { padding: 1px 10px; font-size: 12px }
    & button.primary {
      border-color: transparent;
      background: var(--dsw-alias-button-primary-fill);
      color: var(--dsw-alias-label-primary-foreground);
    }
    & :is(:is(button, textarea, input):disabled, [aria-disabled=true]) { opacity: .5; cursor: default }
    & [aria-busy=true] { cursor: progress }
    & :focus-visible { outline: 2px solid var(--blue); outline-offset: -1px }
    & dialog {
      box-sizing: border-box;
      width: min(440px, 100vw - 32px);
      margin: auto;
      padding: 18px;
      border: 1px solid var(--line);
      border-radius: 12px;
      background: var(--dsw-alias-bg-layer-1);
      color: inherit;
      & p { margin-bottom: 16px; white-space: pre-line }
      & .row { justify-content: end }
      &::backdrop { background: #0007 }
    }
  }`

export const BADGE_STYLE = {
  padding: '0 8px',
  border: '1px solid',
  borderRadius: 10,
  fontSize: 12,
  whiteSpace: 'nowrap',
  color: 'var(--dsw-alias-state-error-primary)',
}
