import logo from "@/assets/logo.svg";

export function Brand() {
  return (
    <span className="brand">
      <img src={logo} alt="" width={22} height={22} />
      OpenOPC Shadow
    </span>
  );
}

export function Avatar({ name }: { name: string }) {
  return (
    <span className="avatar" aria-hidden="true">
      {[...name][0]?.toUpperCase()}
    </span>
  );
}
