import type { ButtonHTMLAttributes, JSX } from "preact";

interface Props extends ButtonHTMLAttributes {
  isOff?: boolean;
  onPress?: () => void;
}

/** One that is off keeps its place and the focus, which a disabled button would lose. */
export function Button({ isOff = false, onPress, ...rest }: Props): JSX.Element {
  return (
    <button
      {...rest}
      aria-disabled={isOff}
      onClick={(event) => (isOff ? event.preventDefault() : onPress?.())}
    />
  );
}
