import type { ComponentChildren, ComponentProps } from 'preact';
import { Icon, type IconName } from './icon.tsx';

type Props = Omit<ComponentProps<'button'>, 'class' | 'icon' | 'label' | 'onClick'> & {
  kind?: 'plain' | 'primary' | 'quiet' | 'danger';
  icon?: IconName;
  /** The name and tooltip of a button that shows only its icon. */
  label?: string;
  small?: boolean;
  /** A busy button takes no clicks but keeps the focus, which a disabled button would lose. */
  busy?: boolean;
  onClick?: (event: MouseEvent) => unknown;
  children?: ComponentChildren;
};

export function Button({ kind = 'plain', icon, label, small, busy, onClick, children, ...rest }: Props) {
  return (
    <button
      type="button"
      class={`button ${kind}${small ? ' compact' : ''}${children ? '' : ' square'}`}
      aria-label={label}
      title={label}
      aria-disabled={busy || undefined}
      onClick={(event) => (busy ? event.preventDefault() : onClick?.(event))}
      {...rest}
    >
      {busy ? <Icon name="spinner" /> : icon && <Icon name={icon} />}
      {children}
    </button>
  );
}
